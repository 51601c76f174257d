package upgrade

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/testkit/e2etest"
	"github.com/paraph-go/paraph/internal/testkit/modeltest"
)

const (
	address  = "ada@example.com"
	passport = "X1234567"
)

// attestorKey, like the data key, comes from a phrase, so that the samples hold no key.
func attestorKey() ed25519.PrivateKey {
	seed := sha256.Sum256([]byte("the attestor of the sample"))
	return ed25519.NewKeyFromSeed(seed[:])
}

// newWorld gives a user's folder the tools, the model and the keys that the samples were made with.
func newWorld(t *testing.T) (*e2etest.Home, *e2etest.Tools, *modeltest.Server) {
	shop := e2etest.NewTools(t)
	model := modeltest.NewFunc(t, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Reply{Text: "Done."}
		}
		return modeltest.Reply{Calls: []modeltest.Call{{Name: "refund", Args: fmt.Sprintf(`{"to":%q}`, placeholder.All(r.Last().Content)[0])}}}
	})
	h := e2etest.NewHome(t, "SHOP_URL="+shop.URL, "MODEL_URL="+model.URL)

	data := sha256.Sum256([]byte("the data key of the sample"))
	attestor, err := ssh.MarshalPrivateKey(attestorKey(), "")
	e2etest.Must(t, err)
	h.Setenv("PARAPH_DATA_KEY", h.Write(t, "data.key", "paraph-data-key/1\n3648765ff1534bb8 "+base64.StdEncoding.EncodeToString(data[:])+"\n"))
	h.Setenv("PARAPH_ATTESTOR_KEY", h.Write(t, "attestor.key", string(pem.EncodeToMemory(attestor))))
	return h, shop, model
}
