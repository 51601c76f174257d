package mask

import (
	"encoding/json"
	"strconv"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/ledger"
)

// A Piece is text that a Sluice has released, on its way to readers.
type Piece struct {
	// Attempt tells apart the attempts at one call. N counts an attempt's pieces from 0, which has no text.
	Attempt string `json:"attempt"`
	N       int    `json:"n"`
	Text    string `json:"text,omitempty"`
}

func piecePurpose(call int) string { return "streamed text/1 of call " + strconv.Itoa(call) }

// LockPiece encrypts a piece of a call's text.
func (v *Vault) LockPiece(call int, p Piece) []byte {
	return v.Encrypt(piecePurpose(call), jsonv.Encode(p))
}

// OpenPiece undoes LockPiece.
func (v *Vault) OpenPiece(stored ledger.Piece) (p Piece, err error) {
	plain, err := v.Decrypt(piecePurpose(stored.Call), stored.Box)
	if err == nil {
		err = json.Unmarshal(plain, &p)
	}
	return p, err
}
