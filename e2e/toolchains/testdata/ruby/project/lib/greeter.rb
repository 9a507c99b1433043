require "shout"

def greet = shout("hello")
