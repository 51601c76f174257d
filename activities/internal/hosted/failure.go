package hosted

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/paraph-go/paraph/activities/model"
	"github.com/paraph-go/paraph/internal/edge/catalog"
)

const maxMessage = 1000

// Errorf returns a permanent error that names the provider and holds no key.
func (s Server) Errorf(format string, args ...any) *model.Error {
	text := fmt.Sprintf(format, args...)
	for _, secret := range s.Secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	if len(text) > maxMessage {
		// Between words, as half a secret could not be recognised and masked.
		text = text[:strings.LastIndexByte(text[:maxMessage], ' ')+1] + "(cut off)"
	}
	return &model.Error{Message: s.Provider + ": " + strings.ToValidUTF8(text, "\uFFFD")}
}

// Passing is Errorf for a fault that another attempt may not meet.
func (s Server) Passing(format string, args ...any) *model.Error {
	failure := s.Errorf(format, args...)
	failure.Temporary = true
	return failure
}

// failure explains the error of an SDK call. If ctx has ended, that is the error.
func (s Server) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if known, ok := errors.AsType[*model.Error](err); ok {
		return known
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return s.Errorf("the reply is larger than the limit of %d MiB", maxReply>>20)
	}
	return s.Passing("no complete answer from the server: %v", catalog.WithoutAddress(err))
}
