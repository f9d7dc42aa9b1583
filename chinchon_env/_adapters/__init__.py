"""The PettingZoo and Gymnasium environments. They translate, and decide nothing about the game."""
