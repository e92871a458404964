import csv


def total_rain(path: str) -> float:
    total = 0.0
    with open(path) as file:
        for row in csv.DictReader(file):
            total += float(row["rain_mm"])
    return total


if __name__ == "__main__":
    print(total_rain("week.csv"))
