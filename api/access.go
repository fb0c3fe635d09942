package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/transport"
)

// A role says what a caller may do. Each may do all that those before it may.
type role int

const (
	// anyone may load the pages and check the server's health.
	anyone role = iota + 1
	// public may intersect with public sets.
	public
	// reader may intersect with any set.
	reader
	// owner may write, and get a set's keys.
	owner
)

// roleKey holds the caller's role in the echo.Context.
const roleKey = "role"

func roleOf(c echo.Context) role { return c.Get(roleKey).(role) }

// A guard decides who may call each route.
type guard struct {
	sites
	token, readToken string
	// tokenless is the role of a caller who shows no token.
	tokenless role
	// needs has the least role for each route, by method and path.
	needs map[string]role
}

// newGuard checks the settings for access. Loopback says that the service is reached only through this machine.
func newGuard(config *Config, loopback bool) (*guard, error) {
	if config.Token != "" && config.Token == config.ReadToken {
		return nil, failure.New(failure.BadOption, "the two tokens are the same").Advise("{read-token} must differ from {token}")
	}
	if err := errors.Join(transport.CheckToken(config.Token), transport.CheckToken(config.ReadToken)); err != nil {
		return nil, err
	}
	sites, err := newSites(config, loopback)
	if err != nil {
		return nil, err
	}
	g := &guard{sites: sites, token: config.Token, readToken: config.ReadToken, needs: map[string]role{}}
	switch {
	case config.Public:
		g.tokenless = public
	case config.hasToken():
		g.tokenless = anyone
	default:
		g.tokenless = owner
	}
	return g, nil
}

// admit is the middleware that refuses a request from the wrong site or with too low a role.
func (g *guard) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if answered, err := g.checkSite(c); answered || err != nil {
			return err
		}
		least, listed := g.needs[c.Request().Method+" "+c.Path()]
		if !listed && c.Path() != "" {
			least = owner // A route that was added without a role must not be open.
		}
		has, valid := g.identify(c.Request())
		c.Set(roleKey, has)
		if !valid && least > anyone {
			return unauthorized(c, "the token is not one of this server's")
		}
		if err := g.require(c, least); err != nil {
			return err
		}
		return next(c)
	}
}

// require returns a problem unless the caller has at least the role.
func (g *guard) require(c echo.Context, least role) error {
	has := roleOf(c)
	switch {
	case has >= least:
		return nil
	case g.token == "" && (least == owner || g.readToken == ""):
		return problem(http.StatusForbidden, "this needs a token that the server was started without").advise("see {token}")
	case has == reader:
		return problem(http.StatusForbidden, "this needs the full token, not the read token")
	}
	return unauthorized(c, "this needs a token").advise("pass it in {token}, SETMEET_TOKEN or an Authorization: Bearer header")
}

func unauthorized(c echo.Context, format string, args ...any) *problemDocument {
	c.Response().Header().Set("WWW-Authenticate", "Bearer")
	return problem(http.StatusUnauthorized, format, args...)
}

// identify returns the caller's role, and false if its token is wrong. A server that has no
// token ignores any, since a client may have another server's in its environment.
func (g *guard) identify(r *http.Request) (has role, valid bool) {
	token := tokenOf(r)
	switch {
	case token == "" || g.token == "" && g.readToken == "":
		return g.tokenless, true
	case sameSecret(token, g.token):
		return owner, true
	case sameSecret(token, g.readToken):
		return reader, true
	}
	return anyone, false
}

// tokenOf returns the request's token. It also looks among the subprotocols, the only header
// that a browser can set on a WebSocket.
func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, offered := range headerItems(r.Header.Values("Sec-WebSocket-Protocol")) {
		if encoded, ok := strings.CutPrefix(offered, "setmeet.token."); ok {
			token, err := base64.RawURLEncoding.DecodeString(encoded)
			if err != nil {
				return offered // This counts as a wrong token.
			}
			return string(token)
		}
	}
	return ""
}

// headerItems returns the items of a comma-separated header.
func headerItems(lines []string) (items []string) {
	for item := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// sameSecret compares in a time that tells nothing of either text, not even its length.
func sameSecret(a, b string) bool {
	sumA := sha256.Sum256([]byte(a))
	sumB := sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(sumA[:], sumB[:]) == 1
}
