Advice=advise=None
