package lock

import "os"

// setRecordLock has nothing to do here, where F_GETLK reports flocks too.
func setRecordLock(*os.File, int16) error { return nil }
