package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/transport"
)

// A role may do all that those before it may.
type role int

const (
	anyone role = iota + 1
	public      // intersects with public sets
	reader      // intersects with any set
	owner       // writes, and gets elements
)

const roleKey = "role"

func roleOf(c echo.Context) role { return c.Get(roleKey).(role) }

// A guard decides who may call each route.
type guard struct {
	sites
	token, readToken string
	tokenless        role
	needs            map[string]role // by method and path
}

func newGuard(config *Config, loopback bool) (g *guard, err error) {
	g = &guard{token: config.Token, readToken: config.ReadToken, tokenless: anyone, needs: map[string]role{}}
	switch {
	case config.Public:
		g.tokenless = public
	case g.token == "" && g.readToken == "":
		g.tokenless = owner
	}
	switch {
	case g.tokenless == owner && !loopback:
		return nil, fmt.Errorf("listening on %s would open the sets to other machines; set --token", config.Listen)
	case g.token != "" && g.token == g.readToken:
		return nil, errors.New("--read-token must differ from --token")
	}
	if err := errors.Join(transport.CheckToken(g.token), transport.CheckToken(g.readToken)); err != nil {
		return nil, err
	}
	g.sites, err = newSites(config, loopback, g.tokenless == owner)
	return g, err
}

func (g *guard) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if answered, err := g.checkSite(c); answered || err != nil {
			return err
		}
		least, listed := g.needs[c.Request().Method+" "+c.Path()]
		if !listed && c.Path() != "" {
			least = owner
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

func (g *guard) require(c echo.Context, least role) error {
	switch has := roleOf(c); {
	case has >= least:
		return nil
	case g.token == "" && (least == owner || g.readToken == ""):
		return problem(http.StatusForbidden, "this needs a token that the server was started without; see --token")
	case has == reader:
		return problem(http.StatusForbidden, "this needs the full token, not the read token")
	}
	return unauthorized(c, "this needs a token; pass it in --token, SETMEET_TOKEN or an Authorization: Bearer header")
}

func unauthorized(c echo.Context, format string, args ...any) error {
	c.Response().Header().Set("WWW-Authenticate", "Bearer")
	return problem(http.StatusUnauthorized, format, args...)
}

// identify ignores a token where the server has none, since a client may have
// another server's in its environment.
func (g *guard) identify(r *http.Request) (has role, valid bool) {
	switch token := tokenOf(r); {
	case token == "" || g.token == "" && g.readToken == "":
		return g.tokenless, true
	case sameSecret(token, g.token):
		return owner, true
	case sameSecret(token, g.readToken):
		return reader, true
	}
	return anyone, false
}

// tokenOf also looks among the subprotocols, the only header that a browser can
// set on a WebSocket.
func tokenOf(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	for _, offered := range listed(r.Header.Values("Sec-WebSocket-Protocol")...) {
		if encoded, ok := strings.CutPrefix(offered, "setmeet.token."); ok {
			token, err := base64.RawURLEncoding.DecodeString(encoded)
			if err != nil {
				return offered // which is no token
			}
			return string(token)
		}
	}
	return ""
}

// listed returns the items of a comma-separated header.
func listed(lines ...string) (items []string) {
	for item := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// sameSecret takes a time that tells nothing of either, not even the length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
