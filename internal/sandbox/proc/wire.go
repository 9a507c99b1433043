//go:build linux || darwin

package proc

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// A request asks a supervisor to run a command. It travels as a length and
// then NUL-ended strings, with the standard files and those to hold attached.
type request struct {
	path, dir           string
	contained           bool
	args, env, writable []string
}

// maxFiles is the most descriptors that Linux passes in one message.
const maxFiles = 253

func (r request) encode() []byte {
	out := make([]byte, 4, 4096)
	for _, list := range [][]string{{r.path, r.dir, strconv.FormatBool(r.contained)}, r.args, r.env, r.writable} {
		out = append(strconv.AppendInt(out, int64(len(list)), 10), 0)
		for _, s := range list {
			out = append(append(out, s...), 0)
		}
	}
	binary.LittleEndian.PutUint32(out, uint32(len(out)-4))
	return out
}

// decodeRequest trusts its input, which only this same executable writes.
func decodeRequest(body []byte) request {
	fields := strings.Split(string(body), "\x00")
	next := func() []string {
		n, _ := strconv.Atoi(fields[0])
		list := fields[1 : n+1 : n+1]
		fields = fields[n+1:]
		return list
	}
	head := next()
	return request{
		path:      head[0],
		dir:       head[1],
		contained: head[2] == "true",
		args:      next(),
		env:       next(),
		writable:  next(),
	}
}

func send(conn *os.File, req request, files []*os.File) error {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd()) // which also makes a pipe blocking, as programs expect
	}
	defer runtime.KeepAlive(files)
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	message := req.encode()
	sent := 0
	var sendErr error
	err = raw.Write(func(fd uintptr) bool {
		sent, sendErr = syscall.SendmsgN(int(fd), message, syscall.UnixRights(fds...), nil, 0)
		return !errors.Is(sendErr, syscall.EAGAIN)
	})
	err = errors.Join(err, sendErr)
	if err == nil && sent < len(message) {
		_, err = conn.Write(message[sent:])
	}
	return err
}

// receive reads one request from a blocking socket.
func receive(conn *os.File) (request, []int, error) {
	var length [4]byte
	control := make([]byte, syscall.CmsgSpace(4*maxFiles))
	n, controlLen, _, _, err := syscall.Recvmsg(int(conn.Fd()), length[:], control, 0)
	if errors.Is(err, syscall.EINTR) {
		return receive(conn)
	}
	if err != nil {
		return request{}, nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if err != nil || n < len(length) || len(messages) != 1 {
		return request{}, nil, io.ErrUnexpectedEOF
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) < 3 {
		return request{}, nil, io.ErrUnexpectedEOF
	}
	for _, fd := range fds {
		syscall.CloseOnExec(fd)
	}
	body := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(conn, body); err != nil {
		return request{}, nil, err
	}
	return decodeRequest(body), fds, nil
}

// An outcome says how a request ended.
type outcome byte

const (
	exited       outcome = iota
	notStarted           // see errno
	notContained         // see errno
	stopped              // the supervisor was told to stop, and exits
	survived             // part of the tree cannot be killed; the supervisor exits
)

// A reply is sent once the tree is dead.
type reply struct {
	outcome outcome
	exit    int
	errno   syscall.Errno
	// leftovers is how many processes outlived the command, up to 255.
	leftovers byte
}

func (r reply) encode() []byte {
	return []byte{byte(r.outcome), byte(r.exit), byte(r.errno), r.leftovers}
}

func readReply(conn io.Reader) (reply, error) {
	var b [4]byte
	_, err := io.ReadFull(conn, b[:])
	r := reply{outcome: outcome(b[0]), exit: int(b[1]), errno: syscall.Errno(b[2]), leftovers: b[3]}
	if err != nil || r.errno != 0 {
		r.exit = NeverStarted
	}
	return r, err
}
