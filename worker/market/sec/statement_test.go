package sec

import (
	"maps"
	"slices"
	"testing"
)

func TestQuartersAreDerivedOnOneBasis(t *testing.T) {
	const nine, year = "2023-09-30", "2023-12-31"
	fact := func(end string, value float64, form, filed string) Fact {
		return Fact{Start: "2023-01-01", End: end, Value: value, Form: form, Filed: filed}
	}
	facts := Facts{
		// The year is restated two years on, when its first nine months are no longer refiled.
		"Revenues": {"USD": {fact(nine, 70, "10-Q", "2023-11-01"), fact(year, 100, "10-K", "2024-02-01"), fact(year, 60, "10-K", "2026-02-01")}},
		// A proxy statement repeats it in the wrong scale.
		"NetIncomeLoss": {"USD": {fact(nine, 7, "10-Q", "2023-11-01"), fact(year, 9, "10-K", "2024-02-01"), fact(year, 9000, "DEF 14A", "2024-04-01")}},
		// A split falls between the refilings of the nine months and of the year.
		"EarningsPerShareDiluted": {"USD/shares": {
			fact(nine, 3, "10-Q", "2023-11-01"), fact(year, 4.4, "10-K", "2024-02-01"), fact(nine, 3, "10-Q", "2024-11-01"), fact(year, 1.1, "10-K", "2025-02-01"),
		}},
		"WeightedAverageNumberOfDilutedSharesOutstanding": {"shares": {fact(nine, 50, "10-Q", "2023-11-01"), fact(year, 51, "10-K", "2024-02-01")}},
	}
	quarters := facts.Statement(Income, true)
	if len(quarters) != 1 || quarters[0].Start != "2023-10-01" || !maps.Equal(quarters[0].Values, map[string]float64{"revenue": 30, "net_income": 2, "eps_diluted": 1.4}) ||
		!slices.Equal(quarters[0].Derived, []string{"revenue", "net_income", "eps_diluted"}) {
		t.Errorf("quarters are %+v", quarters)
	}
	years := facts.Statement(Income, false)
	if len(years) != 1 || years[0].Derived != nil || !maps.Equal(years[0].Values, map[string]float64{"revenue": 60, "net_income": 9, "eps_diluted": 1.1, "diluted_shares": 51}) {
		t.Errorf("years are %+v", years)
	}
}

func TestAnAmendmentDoesNotFallOnTheLastQuarter(t *testing.T) {
	nine := Fact{Start: "2023-01-01", End: "2023-09-30", Value: 70, Form: "10-Q", Filed: "2023-11-01"}
	year := Fact{Start: "2023-01-01", End: "2023-12-31", Value: 100, Form: "10-K", Filed: "2024-02-01"}
	amended := func(f Fact, value float64, filed string) Fact {
		f.Value, f.Form, f.Filed = value, f.Form+"/A", filed
		return f
	}
	for want, amendments := range map[float64][]Fact{
		30: {amended(year, 140, "2024-04-01")},
		25: {amended(nine, 75, "2023-12-01")},
		42: {amended(nine, 98, "2024-04-01"), amended(year, 140, "2024-04-01")},
	} {
		quarters := Facts{"Revenues": {"USD": append(amendments, nine, year)}}.Statement(Income, true)
		if len(quarters) != 1 || quarters[0].Values["revenue"] != want {
			t.Errorf("after %+v the quarters are %+v, want %v", amendments, quarters, want)
		}
	}
}

func TestAnnualBalancesAreThoseOfYearEnds(t *testing.T) {
	facts := Facts{
		"NetIncomeLoss": {"EUR": {
			{Start: "2023-01-01", End: "2023-12-31", Form: "20-F", Filed: "2024-02-01"},
			{Start: "2023-04-01", End: "2024-03-31", Form: "10-Q", Filed: "2024-05-01"}, // trailing twelve months
		}},
		"Assets": {"EUR": {{End: "2023-12-31", Value: 5, Filed: "2024-02-01"}, {End: "2024-03-31", Value: 6, Filed: "2024-05-01"}}},
	}
	if years := facts.Statement(Balance, false); len(years) != 1 || years[0].Values["total_assets"] != 5 || facts.Currency() != "EUR" {
		t.Errorf("years are %+v, in %s", years, facts.Currency())
	}
	if quarters := facts.Statement(Balance, true); len(quarters) != 2 || quarters[0].Values["total_assets"] != 6 {
		t.Errorf("quarters are %+v", quarters)
	}
}

func TestTheSECIsNotAskedWithoutAUserAgent(t *testing.T) {
	if (Edgar{}).Check() == nil || (Edgar{UserAgent: "A Name a@example.com"}).Check() != nil {
		t.Error("Check does not turn on the user agent")
	}
}
