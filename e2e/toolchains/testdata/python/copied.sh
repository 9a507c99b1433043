# Breaks a dependency of which a copy is installed.
echo 'shout = str.lower' >>libs/shout/src/shout.py
