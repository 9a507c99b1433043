package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/worktree"
)

// This file gives a remote its id, and leaves it as it was found.

// idRef holds the remote's id. No run's folder starts like this.
const idRef = "_id"

// identify returns the id of a remote, which is the same however its URL is spelled.
// Whoever comes first gives it one, made from their own spelling. So after Clean it
// usually gets the one back that its workers know.
func identify(ctx context.Context, exchange worktree.Exchange) (string, error) {
	id, err := readID(ctx, exchange)
	if err != nil || id != "" {
		return id, err
	}
	location, err := exchange.Location(ctx)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(location)) // a URL may hold a password
	id, err = exchange.Pack(worktree.Parcel{Text: fmt.Sprintf("The id of this remote's fleet: %.8x", digest)})
	if err != nil {
		return "", err
	}
	pushErr := exchange.Push(ctx, idRef, id)
	if pushErr == nil {
		return id, nil
	}
	id, err = readID(ctx, exchange)
	if id == "" {
		return "", errors.Join(pushErr, err)
	}
	return id, nil
}

// readID returns "" for a remote that has no id.
func readID(ctx context.Context, exchange worktree.Exchange) (string, error) {
	refs, err := exchange.List(ctx, idRef)
	return refs[idRef], err
}

// Clean removes a run's folder from a remote, and with the last one the remote's id.
func Clean(ctx context.Context, exchange worktree.Exchange, folder string) error {
	if err := exchange.Remove(ctx, folder+"/*"); err != nil {
		return err
	}
	left, err := exchange.List(ctx, "*")
	if err != nil || len(left) > 1 {
		return err
	}
	return exchange.Remove(ctx, idRef)
}
