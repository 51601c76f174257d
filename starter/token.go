package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func tokenCommand(a *app) *cobra.Command {
	var t runs.Token
	var expires string
	var revoke, list bool
	cmd := &cobra.Command{
		Use:   "token [NAME]",
		Short: "Make, revoke or list tokens for the HTTP API and the gateway",
		Long: `Print a bearer token for the HTTP API and the gateway, once. The ledger keeps only its hash.

A run that it starts is started by NAME. It sees only those runs, unless made with --all.
It can answer their questions, and approves nothing.`,
		Example:           "  starter token shop --graph support-chat --expires 90d\n  starter token shop --revoke\n  starter token --list",
		Args:              filled("expires"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			switch t.Name = optional(args); {
			case list != (t.Name == ""):
				return exit.Usagef("token needs NAME, or else --list")
			case list:
				return a.listTokens()
			case revoke:
				err = a.revokeToken(t.Name)
			default:
				err = a.newToken(t, expires)
			}
			if errors.Is(err, runs.ErrToken) {
				return exit.Usagef("%w; to list them: %s token --list", err, a.self())
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&t.Graphs, "graph", nil, "allow only the graph of this `NAME`; may be repeated (default: every graph)")
	flags.BoolVar(&t.All, "all", false, "let it see, cancel and retry runs that others started")
	flags.StringVar(&expires, "expires", "", "end it after this `DURATION`, such as 12h or 90d (default: never)")
	flags.BoolVar(&revoke, "revoke", false, "end NAME's token at once")
	flags.BoolVar(&list, "list", false, "list the tokens' names, and what each allows")
	for _, making := range []string{"graph", "all", "expires"} {
		cmd.MarkFlagsMutuallyExclusive(making, "revoke", "list")
	}
	return cmd
}

func lifetime(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	d, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || d <= 0 {
		return 0, exit.Usagef("--expires takes a time from now, such as 30m, 12h or 90d")
	}
	return d, nil
}

func (a *app) newToken(t runs.Token, expires string) error {
	life, err := lifetime(cmp.Or(expires, "1h"))
	if err != nil {
		return err
	}
	l, err := a.site.Make(a.ctx)
	if err != nil {
		return err
	}
	if expires != "" {
		t.Expires = time.Now().Add(life)
	}
	secret, err := l.NewToken(a.ctx, &t)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			Secret string `json:"token"`
			runs.Token
		}{secret, t})
	}
	a.printf("%s\n", secret)
	a.sayf("Keep it now: it is not shown again. Send it in the header \"Authorization: Bearer TOKEN\".\n")
	return nil
}

func (a *app) revokeToken(name string) error {
	l, err := a.site.Ledger(a.ctx)
	if err == nil {
		err = l.RevokeToken(a.ctx, name)
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			Name    string `json:"name"`
			Revoked bool   `json:"revoked"`
		}{name, true})
	}
	a.printf("The token of %s is revoked. Its runs go on.\n", escape.Line(name))
	return nil
}

func (a *app) listTokens() error {
	l, err := a.site.Ledger(a.ctx)
	if errors.Is(err, home.ErrNoLedger) {
		return a.nothing("No tokens: " + err.Error() + " yet.")
	} else if err != nil {
		return err
	}
	set, err := l.Tokens(a.ctx, runs.TokenSet{})
	switch {
	case err != nil:
		return err
	case len(set.Tokens) == 0:
		return a.nothing("No tokens.")
	case a.json:
		return a.printJSON(set.Tokens.List())
	}
	rows := [][]string{{"NAME", "GRAPHS", "SEES", "MADE", "EXPIRES"}}
	for _, t := range set.Tokens.List() {
		sees, ends := "its own runs", "never"
		if t.All {
			sees = "all runs"
		}
		if t.Expired(time.Now()) {
			ends = "expired"
		} else if !t.Expires.IsZero() {
			ends = stamp(t.Expires)
		}
		rows = append(rows, []string{t.Name, cmp.Or(strings.Join(t.Graphs, ", "), "(all)"), sees, stamp(t.Created), ends})
	}
	a.stdout.table("", rows)
	return nil
}
