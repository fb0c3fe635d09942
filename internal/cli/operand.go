package cli

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/setmeet/setmeet/internal/input"
)

// An operand is a local source, a set's or a room's URL, or a path on another host.
type operand struct {
	name       string // for messages
	local      *input.Source
	url        *url.URL
	isRoom     bool
	host, path string
}

var (
	urlSyntax = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)
	// As in scp, a colon before any slash means remote, and brackets hold IPv6.
	remoteSyntax = regexp.MustCompile(`(?s)^([^/:\[]*@)?(?:\[([^/\]]+)\]|([^/:]+)):(.*)$`)
	roomPath     = regexp.MustCompile(`/v1/rooms/[^/]+$`)
	setPath      = regexp.MustCompile(`/v1/sets/[^/]+$`)
)

func parseTheirs(text string) (o operand, err error) {
	o.name = text
	remote := remoteSyntax.FindStringSubmatch(text)
	switch {
	case isRoomURL(text):
		return parseRoomURL(text)
	case urlSyntax.MatchString(text):
		if o.url, err = parseSetURL(text); err == nil {
			o.name = o.url.Redacted()
		}
	case remote != nil && filepath.VolumeName(text) == "":
		o.host = strings.Join(remote[1:4], "") // This is the user, and the address or the name.
		o.path = remote[4]
		if o.path == "" {
			err = fmt.Errorf("%s: no path follows the host; write ./%[1]s if it is a local file", text)
		}
	default:
		o.local, err = findLocal(text)
	}
	return o, err
}

// roomInPage begins a room's id in the address of the page, to which a link sends a browser.
const roomInPage = "/#room="

func isRoomURL(text string) bool {
	return urlSyntax.MatchString(text) && (strings.Contains(text, "/v1/rooms/") || strings.Contains(text, roomInPage))
}

// parseRoomURL keeps the room's id out of messages, which may end up in a log.
func parseRoomURL(text string) (operand, error) {
	text = strings.Replace(text, roomInPage, "/v1/rooms/", 1)
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || !roomPath.MatchString(u.Path) {
		return operand{}, errors.New("a room's URL looks like http://HOST/v1/rooms/ID")
	}
	// Mail programs add queries of their own to links.
	u.RawQuery = ""
	return operand{name: "the room at " + u.Host, url: u, isRoom: true}, nil
}

func parseSetURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, err
	}
	u.Path = strings.TrimSuffix(u.Path, "/")
	u.RawPath = ""
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || !setPath.MatchString(u.Path) {
		return nil, fmt.Errorf("%s: a set's URL looks like http://HOST/v1/sets/NAME, and a remote file like HOST:PATH", u.Redacted())
	}
	if u.RawQuery != "" {
		return nil, errors.New("a set's URL takes no query; use the command's flags")
	}
	return u, nil
}

func findLocal(text string) (*input.Source, error) {
	switch {
	case text == "-":
		return input.Stdin()
	case text == "":
		return nil, errors.New("a file's name is empty")
	case isRoomURL(text):
		return nil, errors.New("a room's link comes after your own file, as in `setmeet intersect FILE LINK`")
	case urlSyntax.MatchString(text):
		return nil, fmt.Errorf("%s: this operand must be a local file; only THEIRS can be remote", text)
	}
	return input.Find(text)
}
