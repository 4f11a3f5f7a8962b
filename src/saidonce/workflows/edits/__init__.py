"""The one path of every edit: screened, recorded, decided and landed."""
