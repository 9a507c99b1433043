// Package failpoint marks the places on either side of every write to git or
// the store, so that crash tests can kill the process at each of them. It does
// nothing unless the program is built with the tag "failpoint".
package failpoint
