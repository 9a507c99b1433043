package worktree

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// maxCompared is the size of the largest file that a Patch compares line by
// line. Git needs up to thirty times a file's size for that.
const maxCompared = 4 << 20

// largeFile is a changed path that is too large to compare on at least one
// side. A side that lacks it has no blob.
type largeFile struct{ path, before, after string }

// largeFiles returns the changed files that a Patch must not compare.
func (r *Repo) largeFiles(from, to string) ([]largeFile, error) {
	before, err := r.changedBlobs(to, from)
	if err != nil {
		return nil, err
	}
	after, err := r.changedBlobs(from, to)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(before, after)
	sizes, err := r.blobSizes(all)
	if err != nil {
		return nil, err
	}
	var paths []string
	for i, file := range all {
		if sizes[i] > maxCompared {
			paths = append(paths, file.Path)
		}
	}
	slices.Sort(paths)
	var large []largeFile
	for _, path := range slices.Compact(paths) {
		large = append(large, largeFile{path: path, before: blobAt(before, path), after: blobAt(after, path)})
	}
	return large, nil
}

// changedBlobs returns the files of to that differ in from.
func (r *Repo) changedBlobs(from, to string) ([]File, error) {
	changes, err := r.changes(from, to)
	var files []File
	for _, c := range changes {
		if c.mode != filemode.Empty && c.mode != filemode.Submodule {
			files = append(files, File{Path: c.path, Blob: c.blob})
		}
	}
	return files, err
}

func blobAt(files []File, path string) string {
	at := slices.IndexFunc(files, func(file File) bool { return file.Path == path })
	if at < 0 {
		return ""
	}
	return files[at].Blob
}

// blobSizes returns the size of each file.
func (r *Repo) blobSizes(files []File) ([]int64, error) {
	sizes := make([]int64, len(files))
	var err error
	for i := 0; i < len(files) && err == nil; i++ {
		err = r.objects.read(files[i].Blob, func(s *filesystem.Storage) (err error) {
			sizes[i], err = s.EncodedObjectSize(plumbing.NewHash(files[i].Blob))
			return err
		})
	}
	if err == nil {
		return sizes, nil
	}
	var blobs strings.Builder
	for _, file := range files {
		blobs.WriteString(file.Blob + "\n")
	}
	out, err := r.gitWith(blobs.String(), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return nil, err
	}
	for i, line := range strings.SplitN(out, "\n", len(files)) {
		sizes[i], _ = strconv.ParseInt(line, 10, 64) // the comparison reports a missing blob
	}
	return sizes, nil
}

// addedMarkers returns the marker lines of a large file, less as many of each
// as it had before.
func (r *Repo) addedMarkers(file largeFile) ([]Marker, error) {
	if file.after == "" {
		return nil, nil
	}
	had := map[string]int{}
	if file.before != "" {
		err := r.visitMarkers(file.before, func(_ int, text string) { had[text]++ })
		if err != nil {
			return nil, err
		}
	}
	var added []Marker
	err := r.visitMarkers(file.after, func(line int, text string) {
		if had[text] > 0 {
			had[text]--
		} else if len(added) < maxMarkers {
			added = append(added, Marker{Path: file.path, Line: line, Text: text})
		}
	})
	return added, err
}

// visitMarkers reads a blob in flat memory, as far as its first NUL.
func (r *Repo) visitMarkers(blob string, visit func(line int, text string)) error {
	return r.ReadFiles(context.Background(), []File{{Path: blob, Blob: blob}}, func(_ File, content *io.LimitedReader) {
		lines := bufio.NewReaderSize(content, maxPatchLine)
		for number := 1; ; number++ {
			line, err := lines.ReadSlice('\n')
			if slices.Contains(line, 0) {
				return
			}
			if len(line) >= 7 && strings.IndexByte(markerCharacters, line[0]) >= 0 {
				if text := strings.TrimRight(string(line), "\r\n"); isMarker(text) {
					visit(number, text)
				}
			}
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
			if err != nil {
				return // ReadFiles reports a stream that broke
			}
		}
	})
}
