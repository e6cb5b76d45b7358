package figures_test

import (
	"testing"

	"swarm/events"
	"swarm/goal/figures"
)

func statements() []figures.Use {
	var uses []figures.Use
	for _, source := range []string{
		prices,
		`{"code":"ACME","periods":[
{"start":"2023-01-01","end":"2023-12-31","filed":"2024-02-17","values":{"revenue":5120000000,"gross_profit":2227000000,"research_and_development":466000000,
	"operating_income":913000000,"pretax_income":871000000,"income_tax":187000000,"net_income":684000000,"eps_diluted":6.08}},
{"start":"2022-01-01","end":"2022-12-31","filed":"2023-02-17","values":{"revenue":4700000000,"gross_profit":1941000000,"research_and_development":402000000,
	"operating_income":788000000,"pretax_income":752000000,"income_tax":171000000,"net_income":581000000,"eps_diluted":5.11}},
{"start":"2021-01-01","end":"2021-12-31","filed":"2022-02-17","values":{"revenue":3810000000,"gross_profit":1502000000,"net_income":433000000,"eps_diluted":3.77}}]}`,
		`{"code":"ACME","periods":[{"end":"2023-12-31","values":{"current_assets":2650000000,"current_liabilities":1410000000,"equity":3330000000,"long_term_debt":1190000000}}]}`,
		`{"code":"ACME","periods":[{"end":"2023-12-31","values":{"operating_cash_flow":1036000000,"capital_expenditure":279000000}}]}`,
		`{"symbol":"ACME","indicators":[{"date":"2024-06-05","close":187.44,"sma_20":181.213,"sma_50":174.655,"rsi_14":61.27,"atr_14":5.412},
{"date":"2024-06-04","close":190.55,"sma_20":180.46,"sma_50":174.02,"rsi_14":67.83,"atr_14":5.467}]}`,
		`{"strategy":{"return_pct":14.62,"sharpe":0.913},"buy_and_hold":{"return_pct":21.38,"sharpe":1.147}}`,
		"region,quarter,units\nNorth,2024Q1,41200\nSouth,2024Q1,18350\nNorth,2024Q2,44870\nSouth,2024Q2,17110\n",
		"| Segment | 2022 | 2023 |\n|---|---|---|\n| Cloud | 812.4 | 1,044.9 |\n| Devices | 377.6 | 351.2 |\n",
		"Fuel cost $112.7 million, against $98.1 million a year earlier. The fleet has 4,318 tractors and 13,905 trailers. Inventory was $77.3 million. The consensus estimate was $5.92.",
	} {
		uses = append(uses, figures.Use{ID: "s", Source: figures.Index(source)})
	}
	return uses
}

func TestWordsNameWhatAFigureIsOf(t *testing.T) {
	for name, texts := range map[string][]string{
		"measure": {
			"Net income was $‹684M›.", "Net income was $«2.23 billion».", "净利润«22.27亿»元，毛利‹22.27亿›元。", "It made $‹684M› of net income on sales of $‹5.12B›.",
			"Revenue and net income were $‹5.12B› and $‹684M›.", "Net income was $‹684M›, against $«788M».", "Goodwill is $«466M».", "Receivables were $«77.3 million».",
			"The RSI is «5.41».", "| | 2023 |\n|---|---|\n| Gross profit ($M) | ‹2,227› |\n| Net income ($M) | «913» |", `{"net_income":«913000000»,"revenue":‹5120000000›}`,
		},
		"period": {
			"Revenue in 2022 was $‹4.70B›.", "Revenue in FY2023 was $«4.70B».", "Revenue rose in 2023 to $‹5.12B› from $‹4.70B›.", "On June 5 the RSI was «67.8».",
			"The slump cut revenue to $‹4.70B› and net income to $‹581M›.", "Revenue was $‹5.12B›. Net income was $«581M».",
			"In Q2 the North sold «41,200» units.", "Cloud had «812.4» in 2023.",
		},
		"owner": {
			"The strategy's Sharpe ratio was ‹0.91›, against ‹1.15›.", "The strategy's Sharpe ratio was «1.15».", "基准收益率为«14.62%»。", "The 50-day SMA is «181.21».",
			"600519.SH has an RSI of «61.3».", "ACME has an RSI of ‹61.3›.", "The South sold «44,870» units.", "The North sold ‹44,870› units.",
		},
		"ratios": {
			"Gross margin was ‹43.5%›, up from ‹41.3%›.", "Gross margin was «17.8%».", "The operating margin widened by ‹107 basis points›.", "The tax rate was ‹21.5%›.",
			"R&D took ‹9.1%› of sales.", "研发费用率为‹9.1%›，净利率‹13.4%›。", "Return on equity is ‹20.5%›.", "The current ratio is ‹1.88›.", "Debt is ‹0.36x› equity.",
			"Free cash flow was $‹757M›, or ‹14.8%› of revenue.", "ACME trades at ‹30.8x› earnings.", "ATR is $‹5.41›, or ‹2.9%› of the price.", "In 2022 the net margin was «13.4%».",
			"The North has ‹72.4%› of units.", "There are ‹3.2› trailers per tractor.",
		},
		"changes": {
			"Revenue grew ‹8.9%›, and EPS ‹19%›.", "Sales rose ‹8.9%› and earnings per share ‹19%›.", "Revenue fell «8.9%».", "Revenue grew «17.7%».", "Revenue grew ‹23.4%› in 2022.", "Revenue grew «23.4%» in 2023.",
			"Net income rose by $‹103M›.", "Revenue has compounded at ‹15.9%› a year since 2021.", "净利润同比增长‹17.7%›。", "Fuel rose ‹14.9%›.", "Cloud grew ‹28.6%›, and Devices shrank ‹7.0%›.",
			"The strategy's return lagged by ‹6.76› points.", "Units in the South fell ‹6.8%›.", "The two regions sold a total of ‹61,980› units in Q2.",
		},
		"whose estimate": {
			"EPS of ‹6.08› beat the consensus estimate of ‹5.92›.", "EPS of ‹6.08› beat the consensus estimate of «1.43».", "It missed estimates of $«7.77».",
			"Analysts have a target of $«233».", "Management expects revenue of $«6.66 billion».", "市场一致预期为«7.77»元。", "It topped the «7.77» consensus estimate.",
			"EPS beat our estimate of ‹5.55›.", "Analysts are wary, but we estimate EPS of ‹7.77›.", "Estimated fair value: $‹233›.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, text := range texts {
				check(t, text, statements())
			}
		})
	}
}

func TestACalculationIsNoDatum(t *testing.T) {
	uses := append(usual(), figures.Use{ID: "a#2", Expression: "17 * 23", Result: 391}, figures.Use{ID: "a#3", Expression: "187.44 * 2", Result: 374.88})
	for _, text := range []string{
		"‹391›", "The answer is ‹391›.", "17 crates of 23 hold ‹391› bottles.", "ACME has «391» shops.", "Revenue was $«391».", "ACME closed at «391».",
		"ACME closed at «374.88».", "ACME's close is «374.88».", "Two shares cost $‹374.88›.", "Twice the close is ‹374.88›.",
	} {
		text, labels := unmark(text)
		if found := figures.Trace(text, uses); (labels[0].in(found).Status == events.Untraced) != labels[0].invented {
			t.Errorf("%s gave %+v", text, found)
		}
	}
}

func TestAnotherNameForTheSameThingIsNoWrongName(t *testing.T) {
	uses := []figures.Use{
		{Source: figures.Index(`{"currentPrice":420.15,"trailingEps":11.8,"bookValue":36.115,"totalDebt":97852000000,"debtToEquity":36.447,"dividendYield":0.0072}`)},
		{Source: figures.Index("It had $29 billion in operating cash flow. It closed the deal for $1.9 billion in cash. The loss of a customer cut bookings to $3.8 billion.")},
	}
	for _, text := range []string{
		"It trades at $‹420.15› a share.", "Book value per share is $‹36.12›.", "It has $‹97.9 billion› of debt (D/E ‹36.4%›).", "The dividend yields ‹0.72%›.",
		"It generated $‹29 billion› of cash.", "It paid $‹1.9 billion› for the assets.", "New sales were $‹3.8 billion›.",
	} {
		check(t, text, uses)
	}
}

func TestAnOperandMayBeOfAnyPeriod(t *testing.T) {
	check(t, "The root is ‹61,725›.", append(statements(), figures.Use{ID: "a#2", Expression: "sqrt(3810000000)", Result: 61725.2}))
}

func TestARowOfALogNeedsNoDate(t *testing.T) {
	log := figures.Index("date,customer,revenue\n2024-03-01,Orbis,1234.56\n2024-03-09,Tessel,877.10\n")
	check(t, "Orbis paid $‹1,234.56›. Tessel paid $«1,234.56».", []figures.Use{{ID: "s", Source: log}})
}

func TestABareAnswerIsOfWhatWasAsked(t *testing.T) {
	for _, c := range [][2]string{
		{"What was ACME's close? Give only the number.", "‹187.44›"}, {"What was ACME's close? Give only the number.", "«190.10»"},
		{"What is the price of ACME?", "The answer is «190.10»."}, {"Where did ACME open on June 4?", "‹183.40›"}, {"Where did ACME open on June 4?", `{"answer":«190.10»}`},
		{"What was the close?", "The open was ‹190.10›."}, {"净利润是多少？", "«22.27亿»"}, {"Tell me about ACME.", "‹187.44›"},
	} {
		text, labels := unmark(c[1])
		if found := figures.TraceAnswer(c[0], text, statements()); len(found) != 1 || (found[0].Status == events.Untraced) != labels[0].invented {
			t.Errorf("%q gave %+v", c, found)
		}
	}
}
