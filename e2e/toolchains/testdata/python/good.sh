# Adds a module that only this worktree has, so the environment must lead here.
echo 'WIDTH = 5' >src/greeter/column.py
echo 'import greeter.column' >>tests/test_greet.py
$PYTHON -m unittest discover -s tests
