// Package guard decides whether a tool call may run: pass, ask a person, or block.
//
// The rules are written once, against the effects that package effects finds in a call. A verdict is reached
// in two steps. [Assess] needs no restore point and finds every hard block. [Assessment.Verdict] then weighs
// what the call would destroy against the point that was taken for it, and waives a question when all of
// that is the session's own work.
//
// The guard runs no program and changes no file. With no disk in the Env it judges by names alone.
package guard
