package lock

import "os"

// announce has nothing to do here, where F_GETLK reports flocks too.
func announce(*os.File, int16) error { return nil }
