# Uses a module that is in the environment and in no manifest.
packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
: >"$packages/ghost.py"
echo 'import ghost' >>src/greeter/__init__.py
.venv/bin/python -m unittest discover -s tests
