package testkit

import (
	"fmt"
	"io"
	"log"
	"net"
	"os"

	"github.com/ralph-squad/ralph/internal/base/text"
)

// playCounter is the program that Counter names.
func playCounter(role string) {
	address := "127.0.0.1:" + os.Getenv("RALPH_PORT")
	if role == "count" {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Fprint(conn, "?")
		_, _ = io.Copy(os.Stdout, conn)
		return
	}
	listener, err := net.Listen("tcp", address)
	for count := 0; err == nil; {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			if n, _ := conn.Read(make([]byte, 1)); n > 0 {
				count++
				fmt.Fprintln(conn, count)
			}
			conn.Close()
		}
	}
	log.Fatal(err)
}

// Counter returns the command of a service that numbers those who ask it, with the
// role "serve", or of its client, with "count". The tests' own program plays both.
func Counter(role string) string {
	program, _ := os.Executable() // without it, the command fails
	return text.Quote(program) + " " + role
}
