package safety_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

func TestNoLogFollowsTheData(t *testing.T) {
	t.Parallel()
	passport, opinion := word(), word()
	s := open(t).scene(t, `
name: $NAME
channels:
  passport: {type: string, noLog: true}
  strikes:  {type: integer, noLog: true}
  upper:    {type: string}
  more:     {type: integer}
  opinion:  {type: string}
  plain:    {type: integer}
  echo:     {type: any}
start: derive
nodes:
  derive:
    set: {upper: "{{ passport.upperAscii() }}", more: "{{ strikes + 1 }}", plain: "{{ 1 }}"}
    next: [{when: "strikes == 1", to: assess}]
  assess:
    agent: {prompt: "Is {{ passport }} valid?", output: opinion}
    next: file
  file:
    tool: {name: refund, args: {order: "{{ passport }} {{ upper }} {{ opinion }}", amount: "{{ more }}"}, output: echo}
`+models+shopWith([]string{"approval: never"}), modeltest.Reply{Text: opinion})
	s.tools.Reply("/refund", http.StatusOK, `{"filed":"`+passport+`"}`)
	v := s.start(record.Completed, "--set", "passport="+passport, "--set", "strikes=1")
	s.ends(record.Completed)

	equal(t, "the prompt", s.told(0), "Is "+passport+" valid?")
	s.refunded(refundArgs(passport+" "+strings.ToUpper(passport)+" "+opinion, 2))
	for _, channel := range []string{"passport", "strikes", "upper", "more", "opinion", "echo"} {
		if !placeholder.In(v.Channels[channel]) {
			t.Errorf("channel %s is not masked: %s", channel, v.Channels[channel])
		}
	}
	equal(t, "an equal value from elsewhere", string(v.Channels["plain"]), "1")
	lacks(t, "the chain and history", s.chain()+s.history(), passport, strings.ToUpper(passport), opinion)

	revealed := s.Show(t, s.run, "--reveal")
	equal(t, "the revealed text", revealed.Text(t, "upper"), strings.ToUpper(passport))
	equal(t, "the revealed number", string(revealed.Channels["more"]), "2")
}

func TestWhoSeesWhatOfARequest(t *testing.T) {
	t.Parallel()
	passport, address, secret := word(), freshAddress(), freshSecret()
	s := open(t).scene(t, `
name: $NAME
channels:
  passport: {type: string, noLog: true}
  note:     {type: string}
start: review
nodes:
  review: {gate: {subject: "Admit {{ passport }}? {{ note }}"}}
`)
	r := s.ask("--set", "passport="+passport, "--set", "note="+address+" "+secret)

	for _, command := range [][]string{{"pending", s.run}, {"show", s.run}, {"wait", s.run, "--no-wait"}, {"show", s.run, "--json"}} {
		what := strings.Join(command, " ")
		shown := s.starter(command...).Output()
		holds(t, what, shown, address)
		lacks(t, what, shown, passport, secret)
		shown = s.starter(append(command, "--reveal")...).Output()
		holds(t, what+" --reveal", shown, address, passport)
		lacks(t, what+" --reveal", shown, secret)
	}

	laptop := e2etest.NewHome(t, s.worker.Env()...)
	holds(t, "a laptop", laptop.Starter(t, "pending", s.run).Want(t, 0).Stdout, r.ID, "[EMAIL_")
	lacks(t, "a laptop with --reveal", laptop.Starter(t, "pending", s.run, "--reveal").Output(), passport, address, secret)
	lacks(t, "the web UI's details", s.details(), passport, address, secret)
}

func TestQuotedValueStaysMaskedInAReason(t *testing.T) {
	t.Parallel()
	const ssn = "536904399"
	s := open(t).scene(t, `
name: $NAME
channels: {ssn: {type: string}}
start: review
nodes:
  review: {gate: {subject: "Admit {{ ssn }}?"}}
`)
	r := s.ask("--set", "ssn="+ssn)
	s.starter("reject", r.ID, "--as", "alice", "--reason", ssn+" is someone else's").Want(t, 0)
	s.ends(record.Rejected)
	lacks(t, "the chain and history", s.chain()+s.history(), ssn)
}
