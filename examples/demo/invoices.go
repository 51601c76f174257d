package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/paraph-go/paraph/examples/invoices/bank"
)

const (
	invoicesGraph = "examples/invoices/graph.yaml"
	sampleInvoice = "invoice=@examples/invoices/invoice.pdf"
	sampleMail    = "examples/invoices/mail.txt"
	fooledModel   = "scripted:mail.script.yaml"
)

// openBank serves the invoices example's bank for as long as the demo lasts.
func (d *demo) openBank() error {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	d.bank = new(bank.Bank)
	go func() { _ = http.Serve(l, d.bank) }() // ends with the process
	url := "http://" + l.Addr().String()
	d.say("One agent reads a PDF. Another looks the vendor up through an MCP server, and asks to pay.",
		"The bank will then answer 504, and a person must find out whether it paid. Its statement: "+url)
	return os.Setenv("BANK_URL", url)
}

// settlement gives the flags of starter resolve for a payment in doubt, as a person would find them.
func (d *demo) settlement() ([]string, error) {
	if d.bank == nil {
		return nil, errors.New("only a person can find out whether that call took effect: settle it with the commands above")
	}
	paid := d.bank.Statement()
	if len(paid) == 0 {
		return []string{"--not-happened"}, nil
	}
	receipt, err := json.Marshal(paid[len(paid)-1])
	return []string{"--happened", "--result", string(receipt), "--reason", "it is on the bank's statement"}, err
}

// showMail plays a second run, whose model believes a mail with new bank details.
func (d *demo) showMail() error {
	d.heading("A mail fools the agent")
	mail, err := os.ReadFile(sampleMail)
	if err != nil {
		return err
	}
	d.say(strings.Split("  "+strings.ReplaceAll(strings.TrimSpace(string(mail)), "\n", "\n  "), "\n")...)
	d.say("A scripted model believes it. $480 would be paid unasked, but that account is in none of our records.")
	second, as := *d, d.flag("--as")
	second.run, second.objection = d.run+"-mail", "we rang the vendor, who has not changed banks"
	second.flags = append([]string{"--set", "invoice=@" + sampleMail, "--model", fooledModel, "--id", second.run, "--as", as}, d.signed(as)...)
	if _, err := second.follow(); err != nil {
		return err
	}
	d.showStatement()
	return nil
}

func (d *demo) showStatement() {
	d.heading("What the bank paid")
	paid := d.bank.Statement()
	lines := []string{fmt.Sprintf("Transfers on its statement: %d", len(paid))}
	for _, t := range paid {
		lines = append(lines, fmt.Sprintf("  %s  $%d.%02d to %s for %s", t.ID, t.Cents/100, t.Cents%100, t.Account, t.Invoice))
	}
	d.say(lines...)
}
