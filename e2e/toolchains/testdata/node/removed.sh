# Removes a dependency that is still in use.
$MANAGER remove shout
