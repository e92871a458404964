import unittest
from pathlib import Path

from station import total_rain


class TotalRain(unittest.TestCase):
    def test_complete(self) -> None:
        """Adds up a complete log"""
        Path("two.csv").write_text("day,celsius,rain_mm\nMon,9,1.5\nTue,8,2\n")
        self.assertEqual(total_rain("two.csv"), 3.5)

    def test_week(self) -> None:
        """Passes over the empty fields of week.csv"""
        self.assertAlmostEqual(total_rain("week.csv"), 17.7)
