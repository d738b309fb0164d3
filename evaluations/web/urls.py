from django.urls import include, path

urlpatterns = [
    path("", include("evaluations.web.review")),
    path("", include("evaluations.web.people")),
]
