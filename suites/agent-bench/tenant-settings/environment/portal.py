from tenants import settings_for


class Portal:
    def __init__(self, records):
        self.records = records

    def page(self, tenant):
        settings = settings_for(self.records[tenant])
        return {
            "theme": settings["ui"]["theme"],
            "features": sorted(settings["ui"]["features"]),
            "upload_mb": settings["limits"]["upload_mb"],
        }
