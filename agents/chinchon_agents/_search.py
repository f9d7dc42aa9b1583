Search=None
