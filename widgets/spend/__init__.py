"""Budget gauges, the cost plot, and the rows and details of the Spend page."""
