from shout import shout


def greet(name):
    return shout("hello " + name)
