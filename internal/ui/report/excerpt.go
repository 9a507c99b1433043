package report

import (
	"bytes"
	"io"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

// Room is how much of a patch's lines is kept. No file gets more than half of it, so
// that a large one does not hide those after it.
type Room struct{ Lines, Bytes int }

// maxHeaderLine is the most bytes of a line in a file's header.
const maxHeaderLine = 16 << 10

// ReadPatch returns every file of a patch with its true counts, and as many of the
// lines as there is room for.
func ReadPatch(write func(io.Writer) error, room Room, masker *secret.Masker) ([]*FileDiff, error) {
	e := excerpt{left: room, ofFile: Room{Lines: room.Lines / 2, Bytes: room.Bytes / 2}}
	if err := write(&e); err != nil {
		return nil, err
	}
	files := DiffFiles(masker.Mask(e.kept.String()))
	for i, file := range files[:min(len(files), len(e.files))] {
		file.Added = e.files[i].added
		file.Removed = e.files[i].removed
		file.Cut = e.files[i].cut
	}
	return files, nil
}

// excerpt is written a patch. It keeps all headers, and whole lines only: half a line
// could be half a secret, which would not be masked.
type excerpt struct {
	left, ofFile Room

	kept  bytes.Buffer
	files []fileTally
	// line is the start of the line that is being written, and length its whole length.
	line   []byte
	length int
}

type fileTally struct {
	added, removed int
	used           Room
	inHunk, cut    bool
}

func (e *excerpt) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		free := max(e.ofFile.Bytes, maxHeaderLine) - len(e.line)
		e.line = append(e.line, piece[:min(len(piece), free)]...)
		e.length += len(piece)
		if bytes.HasSuffix(piece, []byte("\n")) {
			e.takeLine()
			e.line = e.line[:0]
			e.length = 0
		}
	}
	return len(p), nil
}

func (e *excerpt) takeLine() {
	if bytes.HasPrefix(e.line, []byte("diff --git ")) || len(e.files) == 0 {
		e.files = append(e.files, fileTally{})
	}
	file := &e.files[len(e.files)-1]
	file.inHunk = file.inHunk || bytes.HasPrefix(e.line, []byte("@@ "))
	if !file.inHunk {
		e.kept.Write(bytes.TrimSuffix(e.line, []byte("\n")))
		e.kept.WriteByte('\n')
		return
	}
	switch e.line[0] {
	case '+':
		file.added++
	case '-':
		file.removed++
	}
	fitsPage := e.left.Lines > 0 && e.length <= e.left.Bytes
	fitsFile := file.used.Lines < e.ofFile.Lines && file.used.Bytes+e.length <= e.ofFile.Bytes
	file.cut = file.cut || !fitsPage || !fitsFile
	if file.cut {
		return
	}
	e.kept.Write(e.line)
	e.left.Lines--
	e.left.Bytes -= e.length
	file.used.Lines++
	file.used.Bytes += e.length
}

// withAllFiles returns the files that git lists, with the lines that a stored patch has of them.
func withAllFiles(stored, listed []*FileDiff) []*FileDiff {
	byName := map[string]*FileDiff{}
	for _, file := range stored {
		byName[file.Name] = file
	}
	for _, file := range listed {
		if shown := byName[file.Name]; shown != nil {
			file.Lines = shown.Lines
			file.Cut = shown.Added < file.Added || shown.Removed < file.Removed
		}
	}
	return listed
}
