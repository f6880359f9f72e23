// Package wire has scripted servers that speak the wire formats of SQL Server and Oracle to
// the real drivers. They run no SQL, check no password, and are not the real thing.
package wire

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"
	"unicode/utf16"
)

// Server is on loopback until its test ends.
type Server struct {
	// Host has the port too.
	Host string

	mu         sync.Mutex
	statements []string
}

// Statements returns those that it has been sent.
func (s *Server) Statements() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.statements)
}

func (s *Server) note(statement string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statements = append(s.statements, statement)
}

func listen(t testing.TB, serve func(*Server, net.Conn)) *Server {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	s := &Server{Host: l.Addr().String()}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				serve(s, conn)
			}()
		}
	}()
	return s
}

// packet reads one, whose 8 bytes of header have its length at an offset. It returns nil
// once the client has gone.
func packet(conn net.Conn, lengthAt int) (header, body []byte) {
	header = make([]byte, 8)
	if _, err := io.ReadFull(conn, header); err != nil {
		return nil, nil
	}
	body = make([]byte, binary.BigEndian.Uint16(header[lengthAt:])-8)
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, nil
	}
	return header, body
}

// Little returns the low bytes of n, least first.
func Little(n int64, size int) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(n))[:size])
}

// Big returns the low bytes of n, greatest first.
func Big(n int64, size int) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(n))[8-size:])
}

// Sized returns bytes after their count in one byte.
func Sized(raw string) string { return Little(int64(len(raw)), 1) + raw }

func toUTF16(text string) (raw string) {
	for _, unit := range utf16.Encode([]rune(text)) {
		raw += Little(int64(unit), 2)
	}
	return raw
}
