package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
)

// Lengths of a token that a user supplies.
const minToken, maxToken = 16, 512

// policy lets a page load our own script, styles and images, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Token makes a new token. With a path, it is the one in that file, which is made if absent.
func Token(path string) (string, error) {
	if path == "" {
		return rand.Text(), nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		token := rand.Text()
		return token, os.WriteFile(path, []byte(token+"\n"), 0o600)
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 2*maxToken))
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if len(token) < minToken || len(token) > maxToken || url.QueryEscape(token) != token {
		return "", fmt.Errorf("%s must hold one token of %d to %d letters, digits, - or _; delete it to have one made", path, minToken, maxToken)
	}
	return token, nil
}

const cookieName = "swarm"

// privatePath is where a browser keeps its pages. Browsers send a cookie to every port of a host,
// so ours is confined to a path that no other server on this machine can guess.
func privatePath(token string) string {
	sum := sha256.Sum256([]byte(token))
	return fmt.Sprintf("/%x", sum[:12])
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// guard lets through only requests that carry the token, name this machine, and
// come from our own page or from no page.
func (s *server) guard(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback((&url.URL{Host: r.Host}).Hostname()): // any port, for a tunnel's sake
			s.fail(w, r, refuse(http.StatusForbidden, "this server answers only to localhost and loopback addresses"))
		case origin != "" && origin != "http://"+r.Host || crossOrigin.Check(r) != nil:
			s.fail(w, r, refuse(http.StatusForbidden, "requests from other sites are refused"))
		case r.Method == http.MethodGet && isPage(r) && s.isToken(r.URL.Query().Get("token")):
			s.admit(w, r)
		case s.authorized(r) || strings.HasPrefix(r.URL.Path, "/static/") && strings.Count(r.URL.Path, "/") == 2:
			next.ServeHTTP(w, r)
		default:
			h.Set("WWW-Authenticate", "Bearer")
			s.fail(w, r, refuse(http.StatusUnauthorized, "the token is missing or out of date: open the address that swarm serve printed"))
		}
	})
}

func (s *server) isToken(given string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) == 1
}

func (s *server) authorized(r *http.Request) bool {
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		return s.isToken(bearer)
	}
	cookie, err := r.Cookie(cookieName)
	return err == nil && s.isToken(cookie.Value)
}

// admit moves the token from the address into a cookie, so that no page is ever shown at an address that holds it.
func (s *server) admit(w http.ResponseWriter, r *http.Request) {
	home := privatePath(s.token) + "/"
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.token, Path: home, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	query := r.URL.Query()
	query.Del("token")
	clean := url.URL{Path: home + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()}
	http.Redirect(w, r, clean.String(), http.StatusSeeOther)
}
