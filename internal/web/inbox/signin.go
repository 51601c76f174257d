package inbox

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"golang.org/x/oauth2"

	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

const (
	callbackPath = "/auth/callback"
	attemptLife  = 10 * time.Minute
)

// attempt is a sign-in under way. The browser keeps it, in a cookie named after the
// state parameter: that binds the answer to this browser, and lets tabs sign in at once.
type attempt struct {
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	Next     string `json:"next"`
}

// ownPage matches the pages that a sign-in may return to, so it never leads elsewhere.
var ownPage = regexp.MustCompile(`^/(|runs|runs/[A-Za-z0-9][A-Za-z0-9._:@-]{0,200}|requests/[A-Za-z0-9][A-Za-z0-9._:@-]{0,200}(/edit)?)(\?[\w%&=+.~-]{1,600})?$`)

func nextPage(page string) string {
	if ownPage.MatchString(page) {
		return page
	}
	return "/"
}

// here is the page that a request is for.
func here(r *http.Request) string {
	return (&url.URL{Path: r.URL.Path, RawQuery: r.URL.RawQuery}).String()
}

func (s *Server) signInLink(next string) string {
	return s.path("/auth/start") + "?" + url.Values{"next": {nextPage(next)}}.Encode()
}

func (s *Server) askToSignIn(r *http.Request) error {
	n := &notice{
		Status: http.StatusUnauthorized, Title: "Sign in", Text: "Sign in to see what is waiting for your approval.",
		Link: s.signInLink(here(r)), Action: "Sign in",
	}
	if r.Method == http.MethodPost {
		n.Text = "Your session has ended, so nothing was decided. Sign in, and decide again."
	}
	return n
}

func (s *Server) notListed(email, next string) error {
	return &notice{
		Status: http.StatusForbidden, Title: "You are not on the roster",
		Text: email + " is not among the people who approve here. Ask whoever runs Paraph to add that address.",
		Link: s.signInLink(next) + "&other=1", Action: "Use another account",
	}
}

// signInFailed keeps the cause for the log: it is the operator's to read, not a stranger's.
func (s *Server) signInFailed(cause error, next string) error {
	s.options.Logger.Warn("a sign-in to the inbox failed", "error", cause)
	n := &notice{
		Status: http.StatusBadGateway, Title: "Sign-in failed", Link: s.signInLink(next), Action: "Try again",
		Text: "The identity provider could not be reached, or its answer could not be trusted. The worker's log has the cause.",
	}
	if errors.Is(cause, errUnverified) {
		n.Status, n.Text = http.StatusForbidden, "Your identity provider did not give a verified email address. Verify yours there, or use another account."
		n.Link, n.Action = n.Link+"&other=1", "Sign in again"
	}
	return n
}

func (s *Server) beginSignIn(w http.ResponseWriter, r *http.Request) error {
	state := rand.Text()
	a := attempt{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: nextPage(r.FormValue("next"))}
	to, err := s.provider.authURL(r.Context(), state, a, r.FormValue("other") != "")
	if err != nil {
		return s.signInFailed(err, a.Next)
	}
	if err := setCookie(s, w, "attempt-"+state, a, attemptLife); err != nil {
		return err
	}
	http.Redirect(w, r, to, http.StatusSeeOther)
	return nil
}

func (s *Server) finishSignIn(w http.ResponseWriter, r *http.Request) error {
	name := "attempt-" + r.FormValue("state")
	a, ok := readCookie[attempt](s, r, name)
	if !ok {
		return &notice{
			Status: http.StatusBadRequest, Title: "Sign-in did not finish", Link: s.signInLink("/"), Action: "Try again",
			Text: "It took too long, or began in another browser.",
		}
	}
	s.dropCookie(w, name)
	if refusal := r.FormValue("error"); refusal != "" {
		return &notice{
			Status: http.StatusForbidden, Title: "Sign-in was refused", Link: s.signInLink(a.Next), Action: "Try again",
			Text: "Your identity provider answered: " + escape.Clip(refusal, 60) + ".",
		}
	}
	who, err := s.provider.identify(r.Context(), r.FormValue("code"), a)
	if err != nil {
		return s.signInFailed(err, a.Next)
	}
	roster, err := s.options.Roster()
	if err != nil {
		return err
	}
	if _, err := sign.SignedIn(who.Name, roster); err != nil {
		return s.notListed(who.Name, a.Next)
	}
	if who.Epoch, err = s.epoch(r.Context(), who); err != nil {
		return err
	}
	if err := s.setSession(w, who); err != nil {
		return err
	}
	s.redirect(w, r, a.Next)
	return nil
}

// epochSetting is the person's setting in the ledger, where every worker sees it.
func (who session) epochSetting() string {
	return "inbox epoch " + wire.Digest(jsonv.Encode([]string{who.Issuer, who.Subject}))
}

func (s *Server) epoch(ctx context.Context, who session) (string, error) {
	return s.options.Home.Store.Setting(ctx, who.epochSetting())
}

// signOut ends all of the person's sessions, since a cookie may have been copied.
func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	if who, ok := s.session(r); ok {
		// If the swap finds another epoch, this session has ended already.
		if _, err := s.options.Home.Store.SwapSetting(r.Context(), who.epochSetting(), who.Epoch, rand.Text()); err != nil {
			return err
		}
	}
	s.dropCookie(w, sessionCookie)
	s.redirect(w, r, "/")
	return nil
}
