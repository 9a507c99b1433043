package patch

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// maxCompared is the size of the largest file that a Patch compares line by
// line. Git needs up to thirty times a file's size for that.
const maxCompared = 4 << 20

// largeFile is a changed path that is too large to compare on at least one
// side. A side that lacks it has no blob.
type largeFile struct{ path, before, after string }

// largeFiles returns the changed files that a Patch must not compare.
func largeFiles(r *repo.Repo, from, to string) ([]largeFile, error) {
	before, err := r.ChangedFiles(to, from)
	if err != nil {
		return nil, err
	}
	after, err := r.ChangedFiles(from, to)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(before, after)
	sizes, err := blobSizes(r, all)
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

func blobAt(files []repo.File, path string) string {
	at := slices.IndexFunc(files, func(file repo.File) bool { return file.Path == path })
	if at < 0 {
		return ""
	}
	return files[at].Blob
}

// blobSizes returns the size of each file.
func blobSizes(r *repo.Repo, files []repo.File) ([]int64, error) {
	sizes := make([]int64, len(files))
	var err error
	for i := 0; i < len(files) && err == nil; i++ {
		sizes[i], err = r.Objects.BlobSize(files[i].Blob)
	}
	if err == nil {
		return sizes, nil
	}
	var blobs strings.Builder
	for _, file := range files {
		blobs.WriteString(file.Blob + "\n")
	}
	out, err := r.GitWith(blobs.String(), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return nil, err
	}
	for i, line := range strings.SplitN(out, "\n", len(files)) {
		sizes[i], _ = strconv.ParseInt(line, 10, 64) // the comparison reports a missing blob
	}
	return sizes, nil
}

// addedMarkers returns the marker lines that a large file has gained. Lines are
// compared by their text and counted, not by their place.
func addedMarkers(r *repo.Repo, file largeFile) ([]Marker, error) {
	if file.after == "" {
		return nil, nil
	}
	had := map[string]int{}
	if file.before != "" {
		err := visitMarkers(r, file.before, func(_ int, text string) { had[text]++ })
		if err != nil {
			return nil, err
		}
	}
	var added []Marker
	err := visitMarkers(r, file.after, func(line int, text string) {
		if had[text] > 0 {
			had[text]--
		} else if len(added) < maxMarkers {
			added = append(added, Marker{Path: file.path, Line: line, Text: text})
		}
	})
	return added, err
}

// visitMarkers reads a blob as a stream, and visits each marker line before its first NUL.
func visitMarkers(r *repo.Repo, blob string, visit func(line int, text string)) error {
	files := []repo.File{{Path: blob, Blob: blob}}
	return r.ReadFiles(context.Background(), files, func(_ repo.File, content *io.LimitedReader) {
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
