"""Results that several test modules need, learnt once in each process."""

from functools import cache

from netcat import learn, sample


@cache
def learn_population(name):
    return learn(sample(name, 100, seed=1))
