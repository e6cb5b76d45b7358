package figures_test

import (
	"testing"

	"swarm/goal/figures"
)

func TestAPlaceOrANameIsNoFigure(t *testing.T) {
	for _, text := range []string{
		"See lines 14-96 of stale.go:58, and pages 14-37.", "It is in section 4.2, on p. 118, and in Table 14 [17, 23].", "见第 45 页，如图 13。",
		"The server answered HTTP 404 on port 8080, under version 2.5.", "Line: 58", "| File | Line |\n|---|---|\n| a.go | 214 |",
		"It sets `limit = 4096` first.\n```go\nsleep(250)\n```",
		"Bottom line: «450» shops closed.", "The figure «88.8» is new.", "The S&P 500 has «503» members, and the Nasdaq «17,133».",
		"It ships «500»MW and «41.5»kg, at «171»USD.", "```\nSales «88.8M»\n```", "It closed at `«171.11»`.",
	} {
		check(t, text, usual())
	}
}

func TestFullWidthDigitsAreFigures(t *testing.T) {
	check(t, "６月５日收于‹１８７．４４›元，６月４日收于«１８３．１５»元，EPS为‹6.08›。", usual())
	check(t, "Fuel cost ‹112.7›.", []figures.Use{{ID: "s", Source: figures.Index("Fuel cost １１２．７")}})
}

func TestACompanyCalledTargetProposesNothing(t *testing.T) {
	for _, text := range []string{"Target reported sales of $«88.8M».", "The target was $‹212.50›.", "The project cost $«88.8M».", "EPS: «1.57» (est. ‹1.50›)"} {
		check(t, text, usual())
	}
}

func TestADerivedFigureMayBeCopiedDownstream(t *testing.T) {
	const answer = "ACME went from 180.20 to 190.55, up 5.74%. Churn is 31.7%."
	uses := append(usual(), figures.Use{Answer: answer, Figures: figures.Trace(answer, usual())})
	check(t, "The analyst found a gain of «5.74%».", usual())
	for _, text := range []string{
		"The analyst found a gain of ‹5.74%›.", "The analyst found a fall of «5.74%».", "Gross margin is «5.74%».", "600519.SH gained «5.74%».", "Churn is «31.7%».",
	} {
		check(t, text, uses)
	}
}
