//go:build ruleguard

// Package gorules holds the rules that keep lines plain. golangci-lint runs them
// through gocritic's ruleguard check.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// plainHeader lets the header of an if or a switch declare variables, and do nothing else.
func plainHeader(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
	).
		Where(!m["init"].Text.Matches(`^[\w\s,]+:=`)).
		Report(`move this statement out of the header, to a line of its own`)
	// No pattern stands for a chain of else if, so an assignment there is found by its parent.
	m.Match(`$*_ = $*_`, `$_++`, `$_--`).
		Where(m["$$"].Node.Parent().Is("IfStmt")).
		Report(`move this statement out of the header, to a line of its own`)
}

// oneAssignment allows several results of one call, and a swap.
func oneAssignment(m dsl.Matcher) {
	m.Match(`$*_ := $_, $_, $*_`).
		Report(`declare each value on a line of its own`)
	m.Match(`$first, $*_ = $_, $second, $*_`).
		Where(m["first"].Text != m["second"].Text).
		Report(`assign each value on a line of its own`)
}

// bracketedLogic spares the reader the precedence of && over ||.
func bracketedLogic(m dsl.Matcher) {
	m.Match(`$_ && $_ || $_`, `$_ || $_ && $_`).
		Report(`&& is mixed with ||: give a part a name, or put it in brackets`)
}
