"""The theories: each is fitted to examples, then scores strings or inflects stems."""
