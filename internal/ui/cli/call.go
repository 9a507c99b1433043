package cli

import (
	"context"
	"fmt"

	"github.com/ralph-squad/ralph/internal/calls"
	"github.com/ralph-squad/ralph/squad"
)

// call runs a job of gate. A worktree's own commit, and a job that nobody waits for, get a
// process of their own. Named branches are driven by this one, as a plan is.
func (a *app) call(ctx context.Context, job squad.Job, flags gateFlags, isOwn bool) error {
	book, err := calls.Open()
	if err != nil {
		return err
	}
	defer book.Close()
	lost, err := book.TakeUpLost()
	if err != nil {
		return err
	}
	for _, run := range lost {
		a.printNews("run " + run + " had lost its process, and a new one goes on")
	}
	if !isOwn && !flags.noWait {
		return a.driveJob(ctx, flags.startFlags, job)
	}
	ticket, err := book.Submit(ctx, job)
	if err != nil {
		return err
	}
	return a.follow(ctx, book, ticket, flags.noWait)
}

// follow shows a call's events and then its verdict, and chooses the exit code.
func (a *app) follow(ctx context.Context, book *calls.Book, ticket calls.Ticket, noWait bool) error {
	ignoreBrokenPipe()
	sq, err := a.openToRead()
	if err != nil {
		return err
	}
	defer sq.Close()
	switch {
	case ticket.Ended:
		a.printNews("run " + ticket.Run + " has judged this commit already, and the target has not moved since")
	case ticket.Joined:
		a.printNews("joining run " + ticket.Run + ", which has this commit already")
	}
	status, err := book.Follow(ctx, ticket, calls.Follower{Squad: sq, OnEvent: a.printEvent, UntilBegun: noWait})
	switch {
	case ctx.Err() != nil:
		return exitWith(exitInterrupted, fmt.Errorf("run %s goes on: wait for it with the same command, "+
			"or stop it with `ralph squad cancel --run %[1]s`", ticket.Run))
	case noWait && !ticket.Ended && err == nil:
		return a.show(sq, status)
	}
	return a.conclude(sq, status, err)
}

// driveCall is what the process of a call does. Nobody reads its output.
func (a *app) driveCall(ctx context.Context, run string) error {
	calls.KeepLock()
	book, err := calls.Open()
	if err != nil {
		return err
	}
	defer book.Close()
	sq, err := a.open(squad.Options{})
	if err != nil {
		return err
	}
	defer sq.Close()
	return book.Drive(ctx, sq, run, func(status *squad.Status) error { return a.openPullRequestIfDue(ctx, sq, status) })
}
