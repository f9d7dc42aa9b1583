"""Our network, compiled, with no torch. Policies, search and the trainer share it; any release may change it."""
