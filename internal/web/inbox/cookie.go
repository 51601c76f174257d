package inbox

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
)

// A cookie is encrypted the way a run's values are: under a key of its own, which
// travels with it, wrapped by the data key. So every worker can open it, through a
// rotation too, and nobody else can make one. No run can have this ID.
const cookieRun = "inbox cookie/1"

type cookieBody[T any] struct {
	Expires time.Time `json:"expires"`
	Value   T         `json:"value"`
}

// purpose ties a cookie to its name and to this way in. It stops working when
// the link, the provider or the address changes.
func (s *Server) purpose(name string) string {
	set := s.options.Home.Settings
	return string(jsonv.Encode([]string{name, s.URL(), s.token, set.OIDCIssuer, set.OIDCClientID, set.OIDCClaim}))
}

// cookie is Lax, so that a link in a chat opens a request without another sign-in.
func (s *Server) cookie(name string) *http.Cookie {
	c := &http.Cookie{Name: "paraph-" + name, Path: s.base.Path, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if s.base.Scheme == "https" {
		// The prefix keeps a sibling domain from planting the cookie, and demands this path.
		c.Name, c.Path, c.Secure = "__Host-"+c.Name, "", true
	}
	if c.Path == "" {
		c.Path = "/"
	}
	return c
}

func setCookie[T any](s *Server, w http.ResponseWriter, name string, value T, life time.Duration) error {
	h := s.options.Home
	key, err := h.Keys.NewRunKey(cookieRun)
	if err != nil {
		return err
	}
	v, err := h.Keys.Vault(h.Store, ledger.Run{ID: cookieRun, Key: key})
	if err != nil {
		return err
	}
	box := v.Encrypt(s.purpose(name), jsonv.Encode(cookieBody[T]{time.Now().Add(life), value}))
	c := s.cookie(name)
	c.Value = base64.RawURLEncoding.EncodeToString(key) + "." + base64.RawURLEncoding.EncodeToString(box)
	c.MaxAge = int(life.Seconds())
	http.SetCookie(w, c)
	return nil
}

func readCookie[T any](s *Server, r *http.Request, name string) (value T, ok bool) {
	c, err := r.Cookie(s.cookie(name).Name)
	if err != nil {
		return value, false
	}
	first, second, _ := strings.Cut(c.Value, ".")
	key, keyErr := base64.RawURLEncoding.DecodeString(first)
	box, boxErr := base64.RawURLEncoding.DecodeString(second)
	if keyErr != nil || boxErr != nil {
		return value, false
	}
	h := s.options.Home
	v, err := h.Keys.Vault(h.Store, ledger.Run{ID: cookieRun, Key: key})
	if err != nil {
		return value, false
	}
	var body cookieBody[T]
	plain, err := v.Decrypt(s.purpose(name), box)
	if err != nil || json.Unmarshal(plain, &body) != nil || !time.Now().Before(body.Expires) {
		return value, false
	}
	return body.Value, true
}

func (s *Server) dropCookie(w http.ResponseWriter, name string) {
	c := s.cookie(name)
	c.MaxAge = -1
	http.SetCookie(w, c)
}
