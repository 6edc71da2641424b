from .chart import Chart as Chart
from .chart import ChartOptions as ChartOptions
from .chart import make_chart as make_chart
from .clearance import Clearance as Clearance
from .spots import Spot as Spot
