import numpy as np
import pytest
import torch

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from helpers import VARIED_RULES, advance

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available()]
EXTREME = ce.Rules(joker_points=200, face_points=(200, 200, 200), score_limit=10**6, close_threshold=900)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rules", [*VARIED_RULES, EXTREME])
def test_unpack_gives_the_observation_bit_for_bit(rules, device):
    games, seen = ce.Games(64, seed=0, rules=rules), []
    for _ in range(40):
        advance(games, 5, ca.load("greedy"))
        seen += [(games.observe(seat, packed=True)[0], games.observe(seat)[0]) for seat in (0, 1)]
    packed, floats = map(np.stack, zip(*seen, strict=True))
    unpacked = ct.unpack(torch.from_numpy(packed).to(device))
    assert (unpacked.device.type, unpacked.shape) == (device, floats.shape)
    assert unpacked.cpu().numpy().tobytes() == floats.tobytes()


def test_unpack_takes_any_view_and_stays_on_its_device():
    games = advance(ce.Games(6, seed=0), 5)
    packed, floats = torch.from_numpy(games.observe(packed=True)[0]), torch.from_numpy(games.observe()[0])
    unaligned = torch.cat([packed[0, :1], packed.flatten()])[1:].view_as(packed)
    for rows in (slice(None), slice(None, None, 2), slice(0), 3):
        for given in (unaligned, packed.T.contiguous().T):
            assert torch.equal(ct.unpack(given[rows]), floats[rows])
    assert ct.unpack(packed.to("meta"), check=False).device.type == "meta"


def test_unpack_refuses_what_is_not_a_packed_observation():
    packed = torch.from_numpy(ce.Games(6, seed=0).observe(packed=True)[0])
    for wrong, cause in ((packed.numpy(), "tensor"), (packed.float(), "uint8"), (packed[:, 1:], "shape")):
        with pytest.raises(ValueError, match=cause):
            ct.unpack(wrong)
    with pytest.raises(ValueError, match="row 0 is damaged: it is all zeros"):
        ct.unpack(0 * packed)
    for byte in range(packed.shape[1]):
        damaged = packed.clone()
        damaged[4, byte] ^= 128
        with pytest.raises(ValueError, match="row 1, 1 is damaged: its checksum"):
            ct.unpack(damaged.view(2, 3, -1))
