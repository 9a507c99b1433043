# Breaks the package, whose good version is still in the user's checkout.
echo 'greet = None' >>src/greeter/__init__.py
