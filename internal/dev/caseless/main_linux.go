// Caseless runs a command with a disk that ignores case, as a Mac's does, at $RALPH_TEST_DISK.
//
//	caseless FOLDER COMMAND...
//
// It serves that disk with FUSE from an empty folder. Run it in a mount namespace of its own,
// as scripts/caseless does, so that the mount ends with it. It exits 77 if it may not mount.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
)

const cannotMount = 77

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: caseless FOLDER COMMAND...")
		os.Exit(2)
	}
	files, disk := filepath.Join(os.Args[1], "files"), filepath.Join(os.Args[1], "disk")
	if err := mount(files, disk); err != nil {
		fmt.Fprintln(os.Stderr, "caseless:", err)
		os.Exit(cannotMount)
	}
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Env = append(os.Environ(), "RALPH_TEST_DISK="+disk)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := errors.Join(cmd.Run(), syscall.Unmount(disk, syscall.MNT_DETACH)); err != nil {
		fmt.Fprintln(os.Stderr, "caseless:", err)
		os.Exit(1)
	}
}

func mount(files, disk string) error {
	if err := errors.Join(os.Mkdir(files, 0o755), os.Mkdir(disk, 0o755)); err != nil {
		return err
	}
	paths := pathfs.NewPathNodeFs(folding{FileSystem: pathfs.NewLoopbackFileSystem(files), root: files}, nil)
	// With no timeouts, the kernel remembers no name: a file may change under another spelling.
	server, _, err := nodefs.Mount(disk, paths.Root(), &fuse.MountOptions{DirectMountStrict: true}, &nodefs.Options{})
	if err != nil {
		return err
	}
	go server.Serve()
	return server.WaitMount()
}
