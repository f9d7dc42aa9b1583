"""Stable-Baselines3: the native `VecEnv`, and the `ppo` trainer."""
