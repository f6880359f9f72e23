package database

import (
	"encoding/csv"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// Address is a database URL taken apart.
type Address struct {
	// URL is what is left without the fragment. It may hold a password.
	URL *url.URL
	// Table is the fragment, or empty.
	Table string
}

// errAddress quotes nothing, since any part of a malformed URL may be a piece
// of the password.
var errAddress = errors.New("the database URL is malformed; write it as SCHEME://user:password@host:port/database#table, " +
	"with any @ : / ? # or % inside a part percent-encoded, such as %40 for @")

// ParseAddress reads the URL of a server, which must have one of the schemes.
func ParseAddress(spec string, schemes ...string) (Address, error) {
	base, fragment, _ := strings.Cut(spec, "#")
	u, err := url.Parse(base)
	if err != nil || u.Opaque != "" || !slices.Contains(schemes, u.Scheme) {
		return Address{}, errAddress
	}
	// A late @ can mean that a / ? or # in the password ended the host early.
	cutShort := u.Path == "" || u.User == nil && strings.Contains(u.Host, ":")
	if _, err := url.ParseQuery(u.RawQuery); err != nil || strings.Contains(u.EscapedPath(), "@") ||
		cutShort && strings.Contains(u.RawQuery+fragment, "@") {
		return Address{}, errAddress
	}
	return Address{URL: u, Table: Unescape(fragment)}, nil
}

// Unescape decodes text if it is validly percent-encoded, and otherwise leaves it.
func Unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// HostPort returns the server's address, with defaults for the missing parts.
func (a Address) HostPort(port string) string {
	host := a.URL.Hostname()
	if host == "" {
		host = "localhost"
	}
	if a.URL.Port() != "" {
		port = a.URL.Port()
	}
	return net.JoinHostPort(host, port)
}

// SplitName cuts "schema.table" at its dots. A part that holds a dot goes in
// double quotes.
func SplitName(name string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(name))
	reader.Comma, reader.LazyQuotes = '.', true
	records, err := reader.ReadAll()
	if err != nil || len(records) != 1 || slices.Contains(records[0], "") {
		return nil, fmt.Errorf(`the table name %q is malformed; write table, schema.table or "odd.name"`, name)
	}
	return records[0], nil
}
