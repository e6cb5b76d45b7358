package sec

// The statements.
const (
	Income   = "income"
	Balance  = "balance"
	CashFlow = "cashflow"
)

// Statements lists them.
var Statements = []string{Income, Balance, CashFlow}

// measure is what a line counts.
type measure int

const (
	money    measure = iota
	perShare         // can be subtracted only roughly
	shares           // cannot be subtracted
)

func (m measure) unit(currency string) string {
	return [...]string{money: currency, perShare: currency + "/shares", shares: "shares"}[m]
}

// line is a row of a statement. Companies change concepts over the years, so it has several, best first.
type line struct {
	name     string
	measure  measure
	concepts string
}

func linesOf(statement string) []line {
	switch statement {
	case Income:
		return []line{
			{"revenue", money, "Revenues RevenuesNetOfInterestExpense RevenueFromContractWithCustomerExcludingAssessedTax RevenueFromContractWithCustomerIncludingAssessedTax SalesRevenueNet"},
			{"cost_of_revenue", money, "CostOfRevenue CostOfGoodsAndServicesSold"},
			{"gross_profit", money, "GrossProfit"},
			{"research_and_development", money, "ResearchAndDevelopmentExpense"},
			{"selling_general_and_administrative", money, "SellingGeneralAndAdministrativeExpense"},
			{"operating_income", money, "OperatingIncomeLoss"},
			{"interest_expense", money, "InterestExpense InterestExpenseNonoperating"},
			{"pretax_income", money, "IncomeLossFromContinuingOperationsBeforeIncomeTaxesExtraordinaryItemsNoncontrollingInterest " +
				"IncomeLossFromContinuingOperationsBeforeIncomeTaxesMinorityInterestAndIncomeLossFromEquityMethodInvestments"},
			{"income_tax", money, "IncomeTaxExpenseBenefit"},
			{"net_income", money, "NetIncomeLoss"},
			{"net_income_with_minority_interests", money, "ProfitLoss"},
			{"eps_basic", perShare, "EarningsPerShareBasic EarningsPerShareBasicAndDiluted"},
			{"eps_diluted", perShare, "EarningsPerShareDiluted EarningsPerShareBasicAndDiluted"},
			{"diluted_shares", shares, "WeightedAverageNumberOfDilutedSharesOutstanding"},
		}
	case Balance:
		return []line{
			{"cash", money, "CashAndCashEquivalentsAtCarryingValue"},
			{"short_term_investments", money, "MarketableSecuritiesCurrent ShortTermInvestments AvailableForSaleSecuritiesCurrent"},
			{"receivables", money, "AccountsReceivableNetCurrent"},
			{"inventory", money, "InventoryNet"},
			{"current_assets", money, "AssetsCurrent"},
			{"property_and_equipment", money, "PropertyPlantAndEquipmentNet"},
			{"goodwill", money, "Goodwill"},
			{"total_assets", money, "Assets"},
			{"payables", money, "AccountsPayableCurrent"},
			{"current_liabilities", money, "LiabilitiesCurrent"},
			{"long_term_debt", money, "LongTermDebt"},
			{"long_term_debt_noncurrent", money, "LongTermDebtNoncurrent"},
			{"total_liabilities", money, "Liabilities"},
			{"equity", money, "StockholdersEquity"},
			{"equity_with_minority_interests", money, "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"},
			{"shares_outstanding", shares, "CommonStockSharesOutstanding"},
		}
	case CashFlow:
		return []line{
			{"operating_cash_flow", money, "NetCashProvidedByUsedInOperatingActivities NetCashProvidedByUsedInOperatingActivitiesContinuingOperations"},
			{"capital_expenditure", money, "PaymentsToAcquirePropertyPlantAndEquipment PaymentsToAcquireProductiveAssets"},
			{"depreciation_and_amortization", money, "DepreciationDepletionAndAmortization DepreciationAndAmortization DepreciationAmortizationAndAccretionNet"},
			{"share_based_compensation", money, "ShareBasedCompensation"},
			{"investing_cash_flow", money, "NetCashProvidedByUsedInInvestingActivities NetCashProvidedByUsedInInvestingActivitiesContinuingOperations"},
			{"financing_cash_flow", money, "NetCashProvidedByUsedInFinancingActivities NetCashProvidedByUsedInFinancingActivitiesContinuingOperations"},
			{"dividends_paid", money, "PaymentsOfDividends PaymentsOfDividendsCommonStock"},
			{"share_buybacks", money, "PaymentsForRepurchaseOfCommonStock"},
		}
	}
	return nil
}
