package domino

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// pageSize is what servers allow by default. They may send fewer.
	pageSize = 1000
	// pageTimeout leaves time for a server to bring a view's index up to date.
	pageTimeout = 5 * time.Minute
)

// server reads a view a page at a time.
type server struct {
	client         *http.Client
	view           url.URL // without credentials or query
	arguments      string  // the user's own, each after an ampersand
	user, password string
}

func newServer(address string, o Options) (*server, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.Fragment, "@") && u.User == nil {
		// The parser's error would quote the password.
		return nil, errors.New("the view's URL is not valid; percent-encode any special characters in its user and password")
	}
	s := &server{client: cmp.Or(o.Client, &http.Client{CheckRedirect: sameServer}), user: o.User, password: o.Password}
	if u.User != nil {
		s.user = u.User.Username()
		if password, ok := u.User.Password(); ok {
			s.password = password
		}
	}
	for argument := range strings.SplitSeq(u.RawQuery, "&") {
		switch name, _, _ := strings.Cut(strings.ToLower(argument), "="); name {
		case "", "readviewentries", "openview", "open", "start", "count", "outputformat", "expandview", "collapseview", "expand", "collapse":
		case "startkey", "untilkey", "keytype", "navigatereverse":
			return nil, fmt.Errorf("a view cannot be paged with the argument %s; select rows with --where", name)
		default:
			s.arguments += "&" + argument
		}
	}
	s.view = url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
	return s, nil
}

// sameServer keeps credentials from following a redirect to a sign-on service
// or out of TLS.
func sameServer(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; len(via) >= 10 || next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		return fmt.Errorf("the server redirects to %s://%s; use the view's final URL, or check the user and password", next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// read walks the view and, if that took several pages, walks it again: a
// document that moves to a page already read need not disturb any seam.
func (s *server) read(ctx context.Context, o *outline) error {
	if err := s.walk(ctx, o); err != nil || o.pages <= 2 {
		return err
	}
	again := outline{partial: o.partial}
	if err := s.walk(ctx, &again); err != nil {
		return err
	}
	if again.order.Sum128() != o.order.Sum128() {
		return fmt.Errorf("its entries moved: %w", ErrShifted)
	}
	return nil
}

// walk starts each page at the last entry of the one before, which must still
// be there. A short page proves nothing, so only one with no new entry ends it.
func (s *server) walk(ctx context.Context, o *outline) error {
	for {
		start, seen, joined := position{1}, o.entries, o.last == nil
		if !joined {
			start = o.last.Position
		}
		moved := fmt.Errorf("entry %v moved between two pages: %w", start, ErrShifted)
		err := s.page(ctx, start, o, func(e *entry) error {
			if !joined && !o.repeats(e) {
				return moved
			}
			joined = true
			return o.add(e)
		})
		switch {
		case err != nil:
			return err
		case !joined:
			return moved
		case o.entries == seen:
			return nil
		}
	}
}

func (s *server) page(ctx context.Context, start position, o *outline, visit func(*entry) error) error {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	u := s.view
	u.RawQuery = fmt.Sprintf("ReadViewEntries&ExpandView&Start=%v&Count=%d%s", start, pageSize, s.arguments)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Cache-Control", "no-cache")
	if s.user != "" {
		request.SetBasicAuth(s.user, s.password)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch code := response.StatusCode; {
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return fmt.Errorf("the server refused the login (%d %s); check the user and password", code, http.StatusText(code))
	case code != http.StatusOK:
		return fmt.Errorf("the server answered %d %s for the page at entry %v", code, http.StatusText(code), start)
	case media == "text/html":
		return ErrLogin
	}
	return decode(response.Body, o.page, visit)
}

// withoutURL drops the URL from an error, since its query may hold a secret.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}
